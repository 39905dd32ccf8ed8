{{ config(materialized="table", enabled=project_name == "seawall") }}

{{ seawall.certifications(seawall.input("int_seawall__scans"), seawall.input("int_seawall__gate_results")) }}
