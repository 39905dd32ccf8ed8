"""Loads records with real dlt. In its virtualenv: `python tests/support/dlt_load.py JOB.json`."""

import json
import sys
from pathlib import Path

import dlt


def main(job):
    destination = getattr(dlt.destinations, job["destination"])(job["credentials"])
    pipeline = dlt.pipeline("producer", job["folder"], destination=destination, dataset_name="raw")
    tables = [dlt.resource(table.pop("records"), **table) for table in job["tables"]]
    pipeline.run(tables).raise_on_failed_jobs()


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text(encoding="utf-8")))
