"""The library names arguments, as in `label_column`. The command line shows its flags instead."""

import json
import logging
import re
import shlex

ARGUMENTS = """backbone base baseline baseline_id batch_size budget cache categories
model_id pairs templates thorough tolerance code convert_only dev encoder encoding group_column
int8 label_column label_names label_separator labels_file lang max_calls max_explained
max_false_positive_rate min_recall n_process never_correct output overwrite pipeline
positive_label proportions removal scheduler scope separator sheet source strength test text_column
textcat threshold subject max_cost waive accuracy_tolerance decisions""".split()
FLAGS = {name: f"--{name.replace('_', '-')}" for name in ARGUMENTS} | {
    "header": "--header or --no-header",
    "labels=False": "--no-labels",
    "shortcuts": "--shortcut",
    "shares=True": "--shares",
    "shares=False": "--no-shares",
    "shortcuts=False": "--no-shortcuts",
}


def _with_list(found: re.Match[str]) -> str:
    return f"{FLAGS[found[1]]} {shlex.quote(','.join(json.loads(found[2])))}"


def with_flags(message: str) -> str:
    message = re.sub(r'`(subject|scope|waive)=(\["[\w ", -]*"\])`', _with_list, message)
    return re.sub(r"`([\w=]+)`", lambda found: FLAGS.get(found[1], found[0]), message)


class FlagFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return with_flags(super().format(record))
