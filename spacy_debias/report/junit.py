"""JUnit XML, which most CI systems show as a list of tests."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from .facts import Facts
from .outcomes import CheckState, Gate, outcomes

SUITE = "spacy-debias"
NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def as_junit(facts: Facts, gate: Gate) -> str:
    """With a gate, a test fails only if the audit does for it, and other faults are skipped."""
    root = Element("testsuites", name=SUITE)
    suite = SubElement(root, "testsuite", name=f"Audit of {facts.title}")
    for outcome in outcomes(facts, gate):
        case = SubElement(suite, "testcase", classname=f"{SUITE}.{outcome.kind}", name=outcome.name)
        message = outcome.message or "The data cannot tell."
        if outcome.state is CheckState.PASSED:
            if outcome.message:
                SubElement(case, "system-out").text = outcome.message
        elif outcome.gated or (outcome.state is CheckState.FAILED and not gate.is_set):
            SubElement(case, "failure", message=message).text = message
        else:
            SubElement(
                case,
                "skipped",
                message="Not gated. " * (outcome.state is CheckState.FAILED) + message,
            )
    failures, skipped = (
        str(len(suite.findall(f"testcase/{tag}"))) for tag in ("failure", "skipped")
    )
    for counts in (root, suite):
        counts.attrib |= {"tests": str(len(suite)), "errors": "0", "failures": failures}
    # The schema does not allow this one on the root.
    suite.set("skipped", skipped)
    indent(root)
    text = NOT_IN_XML.sub("\ufffd", tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'
