"""Every job that is recorded. The first letter of a name tells what the job is for."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from workloads import leaks, ooms, pools, serving, streams
from workloads.churn import churn
from workloads.common import varied
from workloads.distributed import distributed
from workloads.models import MLP, ConvNet
from workloads.profiled import layers_traced, profiled
from workloads.training import OPTIMIZERS, train

from job import CONTEXT_MIB, MIB, Job, Record

EXPANDABLE = "expandable_segments:True"
CONFIGS = {
    "default": "",
    "expandable": EXPANDABLE,
    "split128": "max_split_size_mb:128",
    "roundup4": "roundup_power2_divisions:4",
}
# For jobs that use what PyTorch 2.3 lacks. They are not tried on the releases in between.
RECENT = (2, 10)
WITH_CPP = {"stacks": "all"}

VARLEN: Record = dict(shape=dict(layers=2, is_fused=False), sizes=varied(12, 128, 2048, 7))
IMAGES: Record = dict(net=ConvNet, batch=32, sizes=varied(12, 96, 288, 5), optimizer="sgd")


def jobs(directory: Path) -> Iterator[Job]:
    """Record each before taking the next, as some depend on an earlier truth in `directory`."""
    yield from counters_by_setting()
    yield from counters_by_rare_setting()
    yield from counters_by_feature()
    yield from counters_by_history()
    yield from out_of_memory()
    yield from families(directory)
    yield from categories()
    yield from leaking()
    yield from not_leaking()
    yield from long_logs()
    yield from sweep()


def counters_by_setting() -> Iterator[Job]:
    for label, config in CONFIGS.items():
        yield Job(f"a_gpt_{label}", train, {}, config, leak=False)
        yield Job(f"a_streams_{label}", streams.streams, {}, config, leak=False)
        yield Job(f"a_churn_{label}", churn, dict(seed=1), config)
        yield Job(f"a_churn_tight_{label}", churn, dict(seed=2), config, 3072, addresses="up")
        yield Job(f"a_wrapped_gpt_{label}", train, dict(VARLEN, window_step=7), config, leak=False)
        yield Job(f"a_wrapped_churn_{label}", churn, dict(seed=3, window_step=1500), config)

    for label in ("default", "expandable"):
        config = CONFIGS[label]
        yield Job(f"a_empty_cache_{label}", train, dict(empty_cache=True), config, leak=False)
        yield Job(f"a_graph_{label}", pools.graphed, {}, config)
        yield Job(f"a_graph_dropped_{label}", pools.graphed, dict(drops=True), config)
        yield Job(f"a_two_devices_{label}", streams.two_devices, {}, config, devices=2, leak=False)
        yield Job(f"a_late_{label}", train, dict(VARLEN, late=5), config, leak=False)


def counters_by_rare_setting() -> Iterator[Job]:
    divisions = "roundup_power2_divisions"
    yield Job("a_roundup_list", churn, dict(seed=4), f"{divisions}:[32:8,64:4,128:2,>:1]")
    yield Job("a_roundup_1", churn, dict(seed=4), f"{divisions}:1")
    yield Job("a_split_expandable", churn, dict(seed=5), f"max_split_size_mb:64,{EXPANDABLE}")

    rounding = "max_split_size_mb:{},max_non_split_rounding_mb:{}".format
    yield Job("a_split_rounding", churn, dict(seed=5), rounding(32, 256), since=RECENT)
    yield Job("a_split_rounding_gpt", train, VARLEN, rounding(128, 1024), since=RECENT)

    collects = "garbage_collection_threshold:0.6"
    yield Job("a_gc_threshold", train, dict(VARLEN, fraction=0.5), collects, 65536, leak=False)

    for name, before, after in (
        ("expandable_on", "", EXPANDABLE),
        ("expandable_off", EXPANDABLE, "expandable_segments:False"),
        ("split_on", "", CONFIGS["split128"]),
        ("roundup_on", "", CONFIGS["roundup4"]),
    ):
        yield Job(f"a_switched_{name}", train, dict(VARLEN, switch_to=after), before)


def counters_by_feature() -> Iterator[Job]:
    yield Job("a_mem_pool", pools.pooled, since=RECENT)
    yield Job("a_mem_pool_expandable", pools.pooled, {}, EXPANDABLE, since=RECENT)
    yield Job("a_mem_pool_no_split", pools.pooled, dict(no_split=True), since=RECENT)
    yield Job("a_profiled", profiled, leak=False)

    for how in ("ddp", "fsdp"):
        job = Job(f"a_{how}", distributed, dict(how=how), since=RECENT, leak=False)
        yield job
        yield with_cpp(job)

    mlp: Record = dict(net=MLP, batch=2048)
    aot, graphs = dict(mlp, compile_with="aot_eager"), dict(mlp, compile_with="cudagraphs")
    job = Job("a_compile_aot", train, dict(aot, weigh=True), since=RECENT, leak=False)
    yield replace(job, history={"compile_context": True})
    yield Job("a_compile_cudagraphs", train, dict(graphs, sizes=[0] * 6), leak=False)


def counters_by_history() -> Iterator[Job]:
    yield Job("a_wrapped_short", train, dict(window_step=3))
    yield Job("a_wrapped_streams", streams.streams, dict(window_step=3), leak=False)
    yield Job("a_wrapped_server", serving.serve, dict(window_step=4), leak=False)

    yield Job("a_annotated", train, dict(annotate=True, clip=True), leak=False)
    job = Job("a_annotated_global", train, dict(annotate=True), since=RECENT, leak=False)
    yield replace(job, history={"global_record_annotations": True})

    for label, context in (("alloc", "alloc"), ("state", "state"), ("none", None)):
        yield Job(f"a_context_{label}", train, history={"context": context}, leak=False)


def with_cpp(job: Job) -> Job:
    return replace(job, name=f"{job.name}_all_stacks", history=WITH_CPP)


def out_of_memory() -> Iterator[Job]:
    """Each job, and its twin. Only some verdicts must stay the same under expandable segments."""
    for job in (*full_devices(), *unusable_memory()):
        twin = f"{job.name}_expandable"
        yield replace(job, twin=twin)

        config = ",".join(filter(None, [job.config, EXPANDABLE]))
        verdict = job.verdict if job.verdict in ("full", "external_limit") else None
        yield replace(job, name=twin, config=config, verdict=verdict)


def full_devices() -> Iterator[Job]:
    """The verdict `by_arithmetic` is left to the check, which works it out from the counters."""
    forward = Job("b_full_forward", train, dict(batch=64), mib=4096, verdict="full")
    yield forward
    yield replace(forward, name="b_full_in_observer", dump_in_observer=True)
    shallow: Record = dict(batch=16, shape=dict(layers=2))
    yield Job("b_full_backward", train, shallow, mib=5500, verdict="full")
    yield Job("b_full_huge", ooms.huge, mib=4096, verdict="full")

    wide: Record = dict(batch=1, shape=dict(width=2048))
    graphs: Record = dict(how="graph", steps=60)
    yield Job("b_full_optimizer", train, wide, mib=4096, verdict="by_arithmetic")
    yield Job("b_full_leak", leaks.loop, graphs, mib=4096, verdict="by_arithmetic", leak=True)
    yield Job("b_full_retried", ooms.retries, mib=4096, verdict="by_arithmetic")


def unusable_memory() -> Iterator[Job]:
    for name, workload, verdict in (
        ("fragmented_holes", ooms.holes, "fragmented"),
        ("fragmented_small_request", ooms.small_request, "fragmented"),
        ("stranded_side", ooms.free_on_side_stream, "stranded"),
        ("stranded_main", ooms.free_on_main_stream, "stranded"),
        ("pool_graph", ooms.free_in_graph_pool, "private_pool"),
        ("pool_inside_capture", ooms.inside_capture, "fragmented"),
    ):
        yield Job(f"b_{name}", workload, mib=4096, verdict=verdict)

    for name, workload in (
        ("mem_pool", ooms.free_in_mem_pool),
        ("inside_mem_pool", ooms.inside_mem_pool),
    ):
        yield Job(f"b_pool_{name}", workload, mib=4096, since=RECENT, verdict="private_pool")

    split = CONFIGS["split128"]
    yield Job("b_fragmented_split_limit", ooms.split_limit, {}, split, 4096, verdict="fragmented")

    limit = "external_limit"
    yield Job("b_fraction", train, dict(batch=16, fraction=0.25), mib=16384, verdict=limit)
    yield Job("b_fraction_fragmented", train, dict(VARLEN, fraction=0.37), mib=40960, verdict=limit)


def families(directory: Path) -> Iterator[Job]:
    """The same job under other settings, capacities and batch sizes."""
    fixed: Record = dict(shape=dict(layers=4), sizes=[1024] * 4)
    for base in (
        Job("c_fixed", train, fixed, family="fixed", leak=False),
        Job("c_varlen", train, VARLEN, family="varlen", leak=False),
        Job("c_images", train, IMAGES, family="images", leak=False),
        Job("c_server", serving.serve, family="server"),
    ):
        for label, config in CONFIGS.items():
            yield replace(base, name=f"{base.name}_{label}", config=config)
        truth = directory / f"{base.name}_default.truth.json"
        if truth.exists():
            yield from on_smaller_devices(base, json.loads(truth.read_text())["end"][0])

    for batch in (2, 4, 8, 16):
        yield Job(f"c_batch_{batch:02}", train, dict(batch=batch, sizes=[1024] * 3), family="batch")


def on_smaller_devices(base: Job, stats: Record) -> Iterator[Job]:
    """Between the peaks of allocated and reserved memory, the settings decide what fits."""
    low, high = (stats[f"{key}_bytes.all.peak"] // MIB for key in ("allocated", "reserved"))
    for size, mib in (("small", (low + high) // 2), ("tight", low * 103 // 100)):
        for label, config in CONFIGS.items():
            yield replace(
                base,
                name=f"{base.name}_{label}_{size}",
                config=config,
                mib=mib + CONTEXT_MIB,
                leak=None,
                verdict="by_arithmetic",
                twin=None if config else f"{base.name}_expandable_{size}",
            )


def categories() -> Iterator[Job]:
    base: Record = dict(weigh=True, shape=dict(layers=2), sizes=[512] * 3)
    variants: dict[str, Record] = {
        **{name: dict(optimizer=name) for name in OPTIMIZERS},
        "checkpointing": dict(shape=dict(layers=2, recomputes=True)),
        "accumulation": dict(accumulate=3),
        "kept_grads": dict(keep_grads=True),
        "conv_from_cpu": dict(IMAGES, shape={}, sizes=[128] * 3, from_cpu=True),
    }
    for name, variant in variants.items():
        job = Job(f"d_{name}", train, {**base, **variant}, leak=False)
        yield job
        if name in ("adamw", "sgd", "accumulation"):
            yield Job(f"d_{name}_after_build", train, dict(job.arguments, late=1), leak=False)
        if name in ("adamw", "checkpointing", "conv_from_cpu", "accumulation"):
            yield with_cpp(job)
    yield Job("d_adamw_after_a_step", train, dict(base, late=2, sizes=[512] * 4), leak=False)


def leaking() -> Iterator[Job]:
    for how in leaks.LEAKS:
        yield Job(f"e_leak_{how}", leaks.loop, dict(how=how), leak=True)
    yield Job("e_leak_cache_late", leaks.loop, dict(how="cache", late=True), leak=True)
    yield Job("e_leak_evaluation", leaks.evaluate, leak=True)
    yield Job("e_leak_after_training", leaks.train_then_evaluate, leak=True)
    yield Job("e_leak_sessions", serving.serve, dict(keeps=True, requests=12, tokens=2), leak=True)


def not_leaking() -> Iterator[Job]:
    for how in leaks.NOT_LEAKS:
        yield Job(f"e_fine_{how}", leaks.loop, dict(how=how), leak=False)
    rounds = Job("e_fine_rounds", leaks.rounds, mib=4608, leak=False)
    yield rounds
    yield with_cpp(rounds)
    yield Job("e_fine_layers", layers_traced, leak=False)
    yield Job("e_fine_stale_logits", leaks.stale_logits, leak=False)
    yield Job("e_fine_server", serving.serve, dict(requests=12, tokens=2), leak=False)
    for suffix, lengths in (("", [12, 9, 14, 10]), ("_ends_longest", [6, 8, 5, 25])):
        yield Job(f"e_fine_kv_resets{suffix}", serving.generate, dict(lengths=lengths), leak=False)


def long_logs() -> Iterator[Job]:
    """The benchmark's input: the last million events of a long run on batches of many lengths."""
    arguments: Record = dict(shape=dict(layers=24), batch=4, sizes=varied(170, 128, 1024))
    for label, stacks in (("python", "python"), ("cpp", "all")):
        history = {"stacks": stacks, "max_entries": 1_000_000}
        yield Job(
            f"million-{label}", train, arguments, history=history, is_usual=False, seconds=1800
        )


def sweep() -> Iterator[Job]:
    """Wrapped logs of random work, on a device that is too small for it."""
    configs = [
        *CONFIGS.values(),
        "max_split_size_mb:21,roundup_power2_divisions:8",
        f"{EXPANDABLE},roundup_power2_divisions:2",
    ]
    for number in range(120):
        turn, index = divmod(number, len(configs))
        yield Job(
            f"z_{number:03}",
            churn,
            dict(seed=100 + number, window_step=300 + 17 * number),
            configs[index],
            mib=2500 + 30 * number,
            addresses=("up", "down")[turn % 2],
            is_usual=False,
        )
