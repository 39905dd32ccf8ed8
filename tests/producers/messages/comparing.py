from seawall.producers.messages.compatibility import Judge
from seawall.producers.messages.files import Files
from seawall.producers.messages.formats import format_of


def breaks_between(old_paths, new_paths, kind, mode_of):
    """What `check_history` finds, for two versions that need no git repository."""
    form = format_of(kind)
    olds, news = (form.messages(Files(paths, form.suffixes)) for paths in (old_paths, new_paths))
    return list(Judge(form, news, mode_of).against(olds, "").values())
