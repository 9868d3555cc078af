"""kfleet's own settings: what stands under `kfleet:`. Durations are in seconds."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from dispatcher.api.config.job_kinds import JobKindDefinition
from dispatcher.api.config.values import (
    Duration,
    DurationOrNever,
    PositiveDuration,
    Section,
    Size,
    Text,
)
from dispatcher.api.trees.entries import LARGEST


class Workers(Section):
    allowed_exec_commands: list[Text] = Field(default_factory=list)
    allowed_proxies: list[Text] = Field(default_factory=list)
    kubeconfig_folder: Text = "/etc/multikueue/kubeconfigs"
    probe_interval: PositiveDuration = 2.0
    probe_timeout: PositiveDuration = 5.0
    view_interval: PositiveDuration = 5.0


class Retry(Section):
    backoff_base: PositiveDuration = 1.0
    backoff_max: PositiveDuration = 300.0
    rejection_backoff_base: PositiveDuration = 60.0
    rejection_backoff_max: PositiveDuration = 900.0

    @model_validator(mode="after")
    def _base_is_within_max(self) -> Self:
        if self.backoff_base > self.backoff_max:
            raise ValueError("backoffBase must not be longer than backoffMax")
        if self.rejection_backoff_base > self.rejection_backoff_max:
            raise ValueError("rejectionBackoffBase must not be longer than rejectionBackoffMax")
        return self


class MassLoss(Section):
    fraction: Annotated[float, Field(gt=0, le=1)] = 0.5
    moves_per_minute: Annotated[int, Field(gt=0)] = 6


class Placement(Section):
    strategy_wait: Duration = 300.0
    preference_wait: Duration = 2.0
    head_start: Duration = 0.25
    rotation_interval: PositiveDuration = 30.0
    one_victim: bool = True
    preemption_wait: Duration = 2.0
    preemption_timeout: PositiveDuration = 300.0
    drain_moves_per_minute: Annotated[int, Field(gt=0)] = 30
    start_timeout: PositiveDuration = 300.0

    @model_validator(mode="after")
    def _stays_a_race(self) -> Self:
        if self.head_start > 0.25:
            raise ValueError("headStart must be 250ms at most; a strategy gives longer waits")
        return self


class Archive(Section):
    store: str = ""
    retention: PositiveDuration = 30 * 86_400.0
    quota: Size = 50 << 30
    max_upload_size: Size = 10 << 30
    max_output_size: Size = 100 << 30
    max_files: Annotated[int, Field(gt=0, le=LARGEST.files)] = 200_000
    max_log_size: Size = 2 << 30
    log_streams: Annotated[int, Field(ge=2, le=400)] = 256
    log_interval: PositiveDuration = 10.0
    collection_interval: PositiveDuration = 3600.0

    @model_validator(mode="after")
    def _can_be_stored(self) -> Self:
        if max(self.max_upload_size, self.max_output_size) > LARGEST.size:
            raise ValueError(
                f"maxUploadSize and maxOutputSize must be {LARGEST.size >> 30}Gi at most"
            )
        if self.store and not self.store.startswith(("s3://", "gs://", "az://")):
            raise ValueError("store must be empty, or begin with s3://, gs:// or az://")
        if "@" in self.store or "?" in self.store:
            raise ValueError("store must name only a bucket and a prefix, and no credentials")
        return self


class VirtualNodes(Section):
    enabled: bool = False
    port: Annotated[int, Field(ge=0, le=65535)] = 0
    max_pods_per_job: Annotated[int, Field(gt=0)] = 256
    signer_name: str = ""
    client_ca_file: str = Field(default="", alias="clientCAFile")


class Transfer(Section):
    outputs_timeout: PositiveDuration = 86_400.0
    checkpoint_interval: PositiveDuration = 600.0
    cache_size: Size = 20 << 30


class History(Section):
    keep_jobs_for: DurationOrNever = 7 * 86_400.0
    keep_other_jobs_for: DurationOrNever = None
    hold_workloads_for: PositiveDuration = 86_400.0
    sample_interval: PositiveDuration = 15.0


class Settings(Section):
    workers: Workers = Workers()
    placement: Placement = Placement()
    archive: Archive = Archive()
    job_kinds: list[JobKindDefinition] = Field(default_factory=list)
    virtual_nodes: VirtualNodes = VirtualNodes()
    transfer: Transfer = Transfer()
    history: History = History()
    on_worker_loss: Literal["requeue", "wait", "fence"] = "wait"
    retry: Retry = Retry()
    stop_patience: Duration = 5.0
    mass_loss: MassLoss = MassLoss()
    fence_margin: Duration = 15.0
    heartbeat_interval: PositiveDuration = 2.0
    stop_unknown_jobs_after: Duration | None = None
    node_failure_timeout: PositiveDuration = 30.0
    keep_finished_for: Duration = 86_400.0
    keep_failed_for: Duration | None = None
    keep_finished_per_worker: Annotated[int, Field(gt=0)] = 1000
    user_api: bool = Field(default=True, alias="userAPI")
    budget_save_interval: PositiveDuration = 30.0
    queue_status_interval: Duration = 1.0
    serve_v1beta1_workloads: bool = Field(default=False, alias="serveV1beta1Workloads")
    default_local_queue: bool = False
    webhook_check_interval: PositiveDuration = 10.0
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @model_validator(mode="after")
    def _mirrors_have_logs(self) -> Self:
        if self.virtual_nodes.enabled and not self.user_api:
            raise ValueError("virtualNodes.enabled needs userAPI")
        return self
