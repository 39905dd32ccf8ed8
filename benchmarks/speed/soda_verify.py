"""Run by Soda's own Python. Its command line takes one contract at a time; one session for all is faster."""

import sys
from pathlib import Path

from soda_core.common.yaml import ContractYamlSource, DataSourceYamlSource
from soda_core.contracts.contract_verification import ContractVerificationSession

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    contracts = sorted(folder.glob("contracts/*.yml"))
    result = ContractVerificationSession.execute(
        contract_yaml_sources=[ContractYamlSource.from_file_path(str(file)) for file in contracts],
        data_source_yaml_sources=[DataSourceYamlSource.from_file_path(str(folder / "data_source.yml"))],
    )
    if result.number_of_checks_passed != len(contracts):
        sys.exit(f"{result.number_of_checks_passed} of {len(contracts)} passed:\n{result.get_errors_str()}")
