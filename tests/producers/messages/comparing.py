from seawall.producers.messages.compatibility import compare_versions
from seawall.producers.messages.files import Files
from seawall.producers.messages.tables import message_format


def breaks_between(old_paths, new_paths, kind, mode_of):
    """What `check_history` finds, for two versions that need no git repository."""
    form = message_format(kind)
    olds, news = (form.messages(Files(paths, form.suffixes)) for paths in (old_paths, new_paths))
    return list(dict.fromkeys(finding for _, finding in compare_versions(form, olds, news, mode_of)))
