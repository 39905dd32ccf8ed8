"""Which repository, branch and pull request a report is about."""

import re
from collections.abc import Mapping

from seawall.contracts.git_history import Revision
from seawall.core.errors import InputError


def find_origin(environment: Mapping[str, str], head: Revision | None) -> dict[str, str]:
    """From GitHub Actions or GitLab CI, else from git. Never a remote's address: it may hold a token."""
    said = environment.get
    number = re.match(r"refs/pull/(\d+)/", said("GITHUB_REF", ""))
    origin = {
        "repository": said("GITHUB_REPOSITORY") or said("CI_PROJECT_PATH") or (head and head.root.name),
        "branch": said("GITHUB_HEAD_REF")
        or said("GITHUB_REF_NAME")
        or said("CI_COMMIT_REF_NAME")
        or _branch(head),
        "commit": head and head.commit,
        "pull_request": number[1] if number else said("CI_MERGE_REQUEST_IID"),
    }
    return {name: value for name, value in origin.items() if value}


def _branch(head: Revision | None) -> str | None:
    try:
        return head.git("branch", "--show-current").strip() if head else None
    except InputError:
        return None
