"""Parts and jobs without a server."""

from quire_limits.pool.worker import handler_for
from quire_model.pages import PageFacts
from quire_model.parts import Part, on_page
from quire_worker.handlers import handler_class


def page(number, elements, width=612, height=792):
    facts = PageFacts(width=width, height=height)
    return Part(number=number, entries=on_page(number, elements), page=facts)


def answers(job, assignment, subject=None):
    """Run a job in this process, in the handler that the pool would choose."""
    return getattr(handler_class(handler_for(job, subject))(assignment), job.method)(job)
