"""Health, readiness and metrics. Metrics come from the database, so they cover every worker."""

import tempfile
from collections.abc import Callable, Iterator

from django.conf import settings
from django.core.files.storage import default_storage
from django.db.models import Count, Min, Q, Sum
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from redis import Redis, RedisError

from sischallenge.challenges.domain.scoring.queue import RESCORING
from sischallenge.challenges.models import Challenge, Result, Status, Submission
from sischallenge.serving.outages import DATABASE_OUTAGE

BUCKETS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)  # seconds


def health(request: HttpRequest) -> HttpResponse:
    """This process answers."""
    return JsonResponse({"status": "ok"})


def readiness(request: HttpRequest) -> HttpResponse:
    """Uploads can be accepted. That needs no Redis, so its state is only reported."""
    states = {
        "database": _state(Challenge.objects.exists),
        "storage": _state(_try_storage),
    }
    status = 200 if set(states.values()) == {"ok"} else 503
    if settings.REDIS_URL:
        with Redis.from_url(
            settings.REDIS_URL, socket_timeout=1, socket_connect_timeout=1
        ) as redis:
            states["redis"] = _state(redis.ping)
    return JsonResponse(states, status=status)


def _try_storage() -> None:
    """Every upload passes through the data folder, wherever it is kept."""
    with tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as probe:
        probe.write(bytes(2**17))
    if settings.S3_BUCKET:
        default_storage.reach()  # type: ignore[attr-defined]


def _state(probe: Callable[[], object]) -> str:
    try:
        probe()
    except (OSError, RedisError, *DATABASE_OUTAGE):
        return "down"
    return "ok"


def metrics(request: HttpRequest) -> HttpResponse:
    given = request.headers.get("Authorization", "")
    if not settings.METRICS_TOKEN or not constant_time_compare(
        given, f"Bearer {settings.METRICS_TOKEN}"
    ):
        return JsonResponse({"detail": "Send SIS_METRICS_TOKEN as a bearer token."}, status=401)
    registry = CollectorRegistry()
    registry.register(_Queue())
    return HttpResponse(generate_latest(registry), CONTENT_TYPE_LATEST)


class _Queue(Collector):
    def collect(self) -> Iterator[Metric]:
        is_new = Q(priority__lt=RESCORING)
        queue = Submission.objects.filter(priority__isnull=False).aggregate(
            new=Count("id", filter=is_new),
            again=Count("id", filter=~is_new),
            oldest=Min("arrived_at", filter=is_new),
        )
        age = (timezone.now() - queue["oldest"]).total_seconds() if queue["oldest"] else 0
        yield GaugeMetricFamily("sis_queue_length", "Uploads with no result yet", queue["new"])
        yield GaugeMetricFamily("sis_queue_age_seconds", "Since the oldest of them arrived", age)
        yield GaugeMetricFamily(
            "sis_rescoring_length", "Waiting to be scored again", queue["again"]
        )

        counts = dict(Submission.objects.order_by().values_list("status").annotate(Count("id")))
        by_status = GaugeMetricFamily("sis_submissions", "By present status", labels=["status"])
        for status in Status.values:
            by_status.add_metric([status], counts.get(status, 0))
        yield by_status

        bounds = {str(bound): Count("id", filter=Q(seconds__lte=bound)) for bound in BUCKETS}
        times = Result.objects.filter(status=Status.SCORED).aggregate(
            **bounds, every=Count("id"), total=Sum("seconds", default=0)
        )
        buckets = [*((bound, times[bound]) for bound in bounds), ("+Inf", times["every"])]
        yield HistogramMetricFamily("sis_scoring_seconds", "Time to score", buckets, times["total"])
