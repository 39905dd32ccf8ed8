from seawall.dbt_project.manifest import Manifest
from seawall.respond.remaps import unshielded_readers


def test_a_model_is_shielded_through_any_chain_of_macros():
    def model(name, macro):
        calls = {"nodes": ["source.shop.crm.deals"], "macros": [macro]}
        return {"name": name, "raw_code": "select amount from {{ wrapper('deals') }}", "depends_on": calls}

    manifest = Manifest(
        nodes={"a": model("wrapped", "outer"), "b": model("exposed", "plain")},
        sources={"crm.deals": {"unique_id": "source.shop.crm.deals", "name": "deals"}},
        macro_calls={"outer": ["inner"], "inner": ["macro.seawall.source", "outer"], "plain": []},
    )

    assert unshielded_readers(manifest, "crm.deals", ["amount"]) == (["exposed"], [])
