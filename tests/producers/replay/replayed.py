from seawall.core.errors import Place
from seawall.producers.migrations.splitting import split_statements
from seawall.producers.replay.cursor import Statement
from seawall.producers.replay.running import replay


def replay_texts(texts, dialect):
    return replay([Statement(text, Place("1.sql", line)) for line, text in enumerate(texts, 1)], dialect)


def replay_script(script, dialect="postgres"):
    return replay(split_statements(script, dialect, "1.sql"), dialect)


def replayed_type(text, dialect):
    (table,) = replay_texts([f"create table t (c {text})"], dialect).tables
    return table.columns[0].data_type


def outline(schema):
    """Each table as `a integer!, b text`, where ! is NOT NULL."""
    return {
        table.name: ", ".join(
            f"{c.name} {c.data_type}{'!' * (c.is_nullable is False)}" for c in table.columns
        )
        for table in schema.tables
    }
