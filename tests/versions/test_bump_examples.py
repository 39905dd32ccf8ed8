"""A bump leaves a contract that passes lint."""

from types import SimpleNamespace

import yaml

from tests.support.running import seawall

CONTRACT = """\
source: orders
contract_version: 1.0.0
owner: shop
fields:
  - {name: amount, type: "numeric(9,2)", examples: [32.45, 7]}
examples:
  - {amount: 32.45}
  - {amount: 7}
"""


def test_only_the_examples_that_no_longer_fit_are_left_out(tmp_path):
    (tmp_path / "contracts").mkdir()
    (tmp_path / "contracts/orders.yml").write_text(CONTRACT)
    (tmp_path / "schema.sql").write_text("create table orders (amount integer);")
    repo = SimpleNamespace(path=tmp_path, environment=lambda now, variables: variables)

    done = seawall(repo, "contract", "bump", "orders", "--migrations", "schema.sql", "--dialect", "postgres")

    bumped = yaml.safe_load((tmp_path / "contracts/orders.yml").read_text())
    assert (bumped["fields"][0]["examples"], bumped["examples"]) == ([7], [{"amount": 7}])
    assert "examples that no longer fit" in done.succeeded().stdout
    seawall(repo, "contract", "lint").succeeded()
