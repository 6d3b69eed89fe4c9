"""What counts as an answer."""

from hypothesis import currently_in_test_context, event

from tests.support.driver import code_of

# What blames the server, not the file. The first is an exception that no reader of ours expected.
OUR_FAULTS = {
    "malformed_document",
    "worker_unavailable",
    "worker_crashed",
    "PDF_PARSER_CRASH",
    "storage_failed",
}


def answered(server, tool, **arguments):
    result = server.call(tool, **arguments)
    if currently_in_test_context():
        event(tool, code_of(result) or "success")
    assert code_of(result) not in OUR_FAULTS
    assert "PDF_PARSER_CRASH" not in result.content[0].text  # As a page's warning.
    return result
