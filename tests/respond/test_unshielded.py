from seawall.respond.remaps import unshielded_readers
from tests.respond.manifests import manifest_of


def test_a_model_is_shielded_through_any_chain_of_macros():
    def model(name, macro):
        return {
            "name": name,
            "resource_type": "model",
            "raw_code": "select amount from {{ wrapper('t') }}",
            "depends_on": {"nodes": ["source"], "macros": [macro]},
        }

    manifest = manifest_of(
        [model("wrapped", "outer"), model("exposed", "plain")],
        macro_calls={"outer": ["inner"], "inner": ["macro.seawall.source", "outer"], "plain": []},
    )

    assert unshielded_readers(manifest, "s.t", ["amount"]) == (["exposed"], [])
