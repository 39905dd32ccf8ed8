from seawall.contracts.yaml_reader import YamlMap
from seawall.core.definitions import Definition
from seawall.core.problems import Problem


def read_odcs(document: YamlMap, problems: list[Problem]) -> list[Definition]:
    raise NotImplementedError
