"""`memviz record`, on jobs that use a stand-in for PyTorch. RECORD_PYTHON picks their Python."""

from __future__ import annotations

import json
import os
import pickle
import pty
import re
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

from support import HANG_SECONDS, MEMVIZ, TESTDATA, CliTest, Record, Result, environment

MIB = 1 << 20
PYTHON = os.environ.get("RECORD_PYTHON", sys.executable)
STAND_IN = str(Path(__file__).with_name("stand_in"))
RANK_VARIABLES = ("RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID")

PRELUDE = """\
import contextlib, glob, multiprocessing, os, signal, sys, threading, time
import torch

def train(steps=2, leak=0):
    model, kept = torch.nn.Module(10), []
    optimizer = torch.optim.Optimizer(model.weight)
    for _ in range(steps):
        model.weight.grad = torch.Tensor(10)
        optimizer.step()
        model.weight.grad = None
        kept += [torch.Tensor(leak)] if leak else []
    return model, optimizer, kept

def wait_for(reason, count=1):
    while len(glob.glob(f"out/*-{reason}.pickle")) < count:
        time.sleep(0.02)

def hang():
    os.write(1, b"ready\\n")
    while True:
        time.sleep(0.02)
"""


def default_signals() -> None:
    """Tests that run in the background or under a CI runner inherit ignored or blocked signals."""
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGURG, signal.SIGALRM)
    for number in numbers:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, numbers)


class RecordTest(CliTest):
    def job(self, code: str) -> tuple[str, ...]:
        return PYTHON, self.write("job.py", PRELUDE + textwrap.dedent(code))

    def variables(self, **extra: str) -> dict[str, str]:
        usual = {key: text for key, text in environment().items() if key not in RANK_VARIABLES}
        return {**usual, "PYTHONPATH": STAND_IN, **extra}

    def start(self, *arguments: str, out: str = "out", **variables: str) -> subprocess.Popen:
        process = subprocess.Popen(
            [MEMVIZ, "record", *(("-o", out) if out else ()), *arguments],
            cwd=self.dir,
            env=self.variables(**variables),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
            preexec_fn=default_signals,
        )
        self.addCleanup(lambda: process.poll() is None and os.killpg(process.pid, signal.SIGKILL))
        return process

    def start_and_wait(self, *arguments: str) -> subprocess.Popen:
        process = self.start(*arguments)
        self.assertEqual(process.stdout.readline(), b"ready\n")
        return process

    def finish(self, process: subprocess.Popen, stdin: bytes = b"") -> Result:
        out, err = process.communicate(stdin, timeout=HANG_SECONDS)
        return Result(process.returncode, out, err.decode())

    def record(self, *arguments: str, **variables: str) -> Result:
        return self.finish(self.start(*arguments, **variables))

    def run_job(self, code: str, *options: str, **variables: str) -> Result:
        return self.record(*options, "--", *self.job(code), **variables)

    def paths(self) -> list[Path]:
        """With hidden entries, so that anything left over shows."""
        return sorted((self.dir / "out").iterdir())

    def names(self) -> list[str]:
        return sorted(re.sub(r"^.*-pid\d+-|\.pickle$", "", path.name) for path in self.paths())

    def load(self, reason: str = "exit") -> Record:
        (path,) = (self.dir / "out").glob(f"*-{reason}.pickle")
        return pickle.loads(path.read_bytes())

    def device(self, reason: str = "exit") -> Record:
        (device,) = self.load(reason)["memviz"]["devices"]
        return device

    def assert_run(self, result: Result, status: int, *names: str) -> None:
        self.assertEqual((result.status, self.names()), (status, sorted(names)), result.err)
        self.assertNotIn("memviz: warning", result.err)


class Files(RecordTest):
    def test_the_key_has_what_a_snapshot_lacks(self):
        code = "torch.cuda.set_per_process_memory_fraction(0.5); kept = train()"
        self.assert_run(self.run_job(code), 0, "step2-1-exit")
        snapshot, device = self.load(), self.device()
        self.assertEqual(list(snapshot)[-1], "memviz")

        key = snapshot["memviz"]
        self.assertEqual((key["version"], key["reason"], key["steps"]), (1, "exit", 2))
        self.assertEqual(list(key["versions"]), ["memviz", "torch", "python", "cuda"])
        self.assertEqual(f"memviz {key['versions']['memviz']}\n", self.output("--version"))
        self.assertEqual(device.pop("memory_stats")["allocated_bytes.all.current"], 30 * MIB)
        peaks = dict.fromkeys(("allocated", "active", "requested", "reserved"), 40 * MIB)
        del device["tensors"]
        self.assertEqual(
            device,
            {
                "device": 0,
                "name": "Stand-in",
                "total_memory": 1024 * MIB,
                "driver_free": (1024 - 100 - 30) * MIB,
                "memory_fraction": 0.5,
                "lifetime": {**peaks, "ooms": 0, "retries": 0},
            },
        )

    def test_tensors_are_named_after_a_step_and_at_the_dump(self):
        self.run_job("kept = train(1)")
        events = [each for each in self.load()["device_traces"][0] if each["action"] == "alloc"]
        weight, gradient, state = (each["addr"] for each in events)
        after_step, at_dump = self.device()["tensors"]

        self.assertGreaterEqual(after_step.pop("time_us"), events[-1]["time_us"])
        lasting = {"parameters": [weight], "optimizer_state": [state]}
        self.assertEqual(after_step, {**lasting, "gradients": [gradient]})
        self.assertEqual(at_dump, {**lasting, "gradients": []})

    def test_the_hook_keeps_no_tensor_alive(self):
        code = "import gc; gc.disable(); train(); print(torch.device.used(), torch.device.peak)"
        self.assertEqual(self.run_job(code, "--steps", "1").out, f"0 {40 * MIB}\n")

    def test_a_dump_frees_no_garbage_of_the_job(self):
        code = """
            import gc
            snapshot = torch.cuda.memory._snapshot
            torch.cuda.memory._snapshot = lambda: print(gc.isenabled()) or snapshot()
            with contextlib.suppress(RuntimeError):
                torch.Tensor(5000)
            print(gc.isenabled())
        """
        self.assertEqual(self.run_job(code).out, "False\nTrue\n")

    def test_lifetime_figures_outlast_the_jobs_resets(self):
        code = """
            torch.Tensor(500)
            for _ in range(2):
                with contextlib.suppress(RuntimeError):
                    torch.Tensor(5000)
                torch.cuda.reset_peak_memory_stats()
                torch.cuda.reset_accumulated_memory_stats()
            train()
        """
        self.run_job(code)
        lifetime, stats = self.device()["lifetime"], self.device()["memory_stats"]
        self.assertEqual((lifetime["allocated"], lifetime["ooms"]), (500 * MIB, 2))
        self.assertEqual((stats["allocated_bytes.all.peak"], stats["num_ooms"]), (40 * MIB, 0))

    def test_no_argument_or_variable_is_stored(self):
        self.record("--", *self.job("train()"), "--token=hunter2", TOKEN="hunter2")
        self.assertNotIn(b"hunter2", self.paths()[0].read_bytes())

    def test_options_reach_pytorch(self):
        code = "train(); print(*torch.device.history)"
        self.assertEqual(self.run_job(code).out, "python 250000\n")
        self.assertEqual(self.run_job(code, "--stacks", "all", "--max-entries=7").out, "all 7\n")

    def test_rank_comes_from_the_process_group_and_else_the_environment(self):
        code = "train(); torch.distributed.rank = 5; torch.distributed.destroy_process_group()"
        self.run_job(code, RANK="1")
        self.run_job("train()", RANK="1", SLURM_PROCID="0")
        self.run_job("train()", RANK="first", SLURM_PROCID="3")
        self.assertEqual(self.names(), [f"rank{rank}-step2-1-exit" for rank in (1, 3, 5)])

    def test_a_container_with_the_same_host_and_pid_replaces_nothing(self):
        for _ in range(2):
            self.run_job("os.getpid = lambda: 4242424; train()")
        self.assertEqual(self.names(), ["step2-1-exit"] * 2)
        self.assertIn("-run2-pid4242424-", self.paths()[1].name)

    def test_each_run_gets_a_new_folder_unless_it_has_no_snapshot(self):
        for code in ("train()", "train()", "pass"):
            self.record("--", *self.job(code), out="")
        folders = list(self.dir.glob("memviz-*"))
        self.assertEqual([len(list(folder.iterdir())) for folder in folders], [1, 1])

    def test_the_folder_is_made_and_found_after_a_change_of_directory(self):
        result = self.record("--", *self.job("os.chdir('/'); train()"), out="a/b c/")
        self.assertEqual(len(list((self.dir / "a/b c").iterdir())), 1)
        self.assertIn("memviz report 'a/b c/'", result.err)


class Moments(RecordTest):
    def test_a_fatal_oom_is_one_dump_and_ends_with_its_cause(self):
        result = self.run_job("kept = train(); torch.Tensor(5000)")
        self.assert_run(result, 1, "step2-1-oom")
        self.assertRegex(result.err, r"(?s)OutOfMemoryError.*\n! Out of memory.*job\.py:\d+")

    def test_only_the_first_ooms_are_dumped_and_a_fatal_one_still_is(self):
        code = """
            for _ in range(1000):
                with contextlib.suppress(RuntimeError):
                    torch.Tensor(5000)
            torch.Tensor(6000)
        """
        ooms = (f"step0-{number}-oom" for number in (1, 2, 3))
        result = self.run_job(code)
        self.assert_run(result, 1, *ooms, "step0-4-exception")
        self.assertEqual(self.load("exception")["device_traces"][0][-1]["size"], 6000 * MIB)
        self.assertRegex(result.err, r"! Out of memory[^!]* 5\.9 GiB")
        self.assertNotRegex(result.err, "More OOMs|outlier")

    def test_an_older_pytorch_with_two_devices_gets_no_observer(self):
        code = """
            try:
                kept = train(), torch.Tensor(5000)
            except torch.cuda.OutOfMemoryError as error:
                print(torch.device.observers, error)
                raise type(error)("again")
        """
        result = self.run_job(code, STAND_IN_VERSION="2.3.1")
        self.assert_run(result, 1, "step2-1-oom")
        self.assertEqual(result.out, "[] CUDA out of memory\n")

    def test_an_exception_is_dumped_with_the_tensors_of_its_frames(self):
        code = "def main(): kept = train(); raise ValueError\nmain()"
        self.assert_run(self.run_job(code), 1, "step2-1-exception")
        self.assertEqual(len(self.load("exception")["segments"]), 2)

    def test_steps(self):
        result = self.run_job("train(5)", "--steps", "2")
        self.assert_run(result, 0, "step2-1-steps", "step4-2-steps", "step5-3-exit")

    def test_two_optimizers_make_one_step(self):
        code = """
            optimizers = [torch.optim.Optimizer(torch.Tensor(2)) for _ in range(2)]
            for optimizer in optimizers * 3:
                optimizer.step()
        """
        self.assert_run(self.run_job(code), 0, "step3-1-exit")

    def test_steps_without_an_optimizer_get_a_note(self):
        self.assertIn("--steps had no effect", self.run_job("torch.Tensor(2)", "--steps", "2").err)

    def test_every(self):
        result = self.run_job("kept = torch.Tensor(2); wait_for('every', 2)", "--every", "50ms")
        self.assertEqual(result.status, 0)
        self.assertLessEqual({"step0-1-every", "step0-2-every"}, set(self.names()))

    def test_a_request_reaches_a_process_behind_a_launcher(self):
        job = self.job("kept = train(); os.write(1, b'ready\\n'); wait_for('signal')")
        process = self.start_and_wait("sh", "-c", '"$@"; exit 0', "sh", *job)
        process.send_signal(signal.SIGURG)
        self.assert_run(self.finish(process), 0, "step2-1-signal", "step2-2-exit")


class Processes(RecordTest):
    def test_input_output_and_status_are_the_jobs(self):
        code = "train(); print(input()); print('own', file=sys.stderr); sys.exit(7)"
        result = self.finish(self.start("--", *self.job(code)), b"typed\n")
        self.assertEqual((result.status, result.out), (7, "typed\n"))
        self.assertTrue(result.err.startswith("own\nmemviz: recorded 1 snapshot in out\n"))

    def test_options_after_the_commands_name_are_the_commands(self):
        result = self.record(*self.job("print(*sys.argv[1:])"), "--steps", "-h", "--", "x")
        self.assertEqual(result.out, "--steps -h -- x\n")

    def test_the_hook_neither_imports_torch_nor_starts_cuda(self):
        code = "import sys; print('torch' in sys.modules); import torch; print(torch.device.pid)"
        self.assertEqual(self.record(PYTHON, "-c", code).out, "False\nNone\n")

    def test_the_job_sees_its_usual_path_and_loader(self):
        job = self.job("print(sys.path, len(sys.meta_path), type(torch.__spec__.loader))")
        alone = subprocess.check_output(job, cwd=self.dir, env=self.variables())
        self.assertEqual(self.record(*job).data, alone)

    def test_the_job_sees_no_thread_of_the_hook(self):
        result = self.run_job("train(); print(threading.active_count())", "--steps", "1")
        self.assertEqual(result.out, "1\n")

    def test_a_look_for_torch_does_not_use_up_the_hook(self):
        code = "import importlib.util as u; u.find_spec('torch'); import torch; torch.Tensor(2)"
        self.assert_run(self.record(PYTHON, "-c", code), 0, "step0-1-exit")

    def test_an_existing_sitecustomize_still_runs(self):
        (self.dir / "site").mkdir()
        self.write("site/sitecustomize.py", "import torch\nprint('once')\nNAME = 'theirs'")
        code = "import sitecustomize; print(sitecustomize.NAME); train()"
        result = self.run_job(code, PYTHONPATH=f"site:{STAND_IN}")
        self.assert_run(result, 0, "step2-1-exit")
        self.assertEqual(result.out, "once\ntheirs\n")

    def test_children_that_use_the_gpu_are_recorded(self):
        code = """
            if __name__ == "__main__":
                for steps, method in enumerate(("fork", "spawn", "forkserver"), 1):
                    child = multiprocessing.get_context(method).Process(target=train, args=[steps])
                    child.start()
                    child.join()
        """
        self.assert_run(self.run_job(code), 0, *(f"step{steps}-1-exit" for steps in (1, 2, 3)))

    def test_workers_forked_after_cuda_started_leave_nothing(self):
        code = """
            kept = train()
            for end in (os._exit, sys.exit, lambda _: signal.raise_signal(signal.SIGTERM)):
                if not os.fork():
                    end(3)
                print(os.wait()[1], flush=True)
        """
        result = self.run_job(code)
        self.assert_run(result, 0, "step2-1-exit")
        self.assertEqual(result.out.split(), [str(3 << 8), str(3 << 8), str(int(signal.SIGTERM))])

    def test_a_job_that_records_by_itself_keeps_the_whole_log(self):
        code = """
            torch.cuda.memory._record_memory_history(max_entries=1)
            kept = train()
            print(len(torch.cuda.memory._snapshot()["device_traces"][0]))
            torch.cuda.memory._record_memory_history(None)
        """
        result = self.run_job(code)
        self.assertEqual((result.out, len(self.load()["device_traces"][0])), ("14\n", 14))
        self.assertIn("own calls of _record_memory_history() had no effect", result.err)

    def test_a_process_that_outlives_the_command_still_dumps(self):
        job = self.job("kept = train(); open('ready', 'w'); hang()")
        script = '"$@" >/dev/null 2>&1 & echo $!; until [ -e ready ]; do sleep 0.05; done'
        result = self.record("sh", "-c", script, "sh", *job)
        os.kill(int(result.out), signal.SIGTERM)
        self.assertIn("1 process is still running", result.err)

        deadline = time.monotonic() + HANG_SECONDS
        while "step2-1-sigterm" not in self.names() or any(self.dir.glob("out/.*/running/*")):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.05)


class Signals(RecordTest):
    def test_sigterm_is_dumped_and_then_kills(self):
        process = self.start_and_wait(*self.job("kept = train(); hang()"))
        process.terminate()
        self.assert_run(self.finish(process), -signal.SIGTERM, "step2-1-sigterm")

    def test_sigterm_is_dumped_while_the_main_thread_is_in_native_code(self):
        code = """
            import ctypes
            kept, libc = train(), ctypes.CDLL(None)
            mutex = ctypes.create_string_buffer(256)
            libc.pthread_mutex_init(mutex, None)
            threading.Thread(target=lambda: (libc.pthread_mutex_lock(mutex), hang())).start()
            time.sleep(0.1)
            libc.pthread_mutex_lock(mutex)
            hang()
        """
        process = self.start_and_wait(*self.job(code))
        process.terminate()
        self.assert_run(self.finish(process), -signal.SIGTERM, "step2-1-sigterm")

    def test_sigterm_is_dumped_if_a_thread_started_cuda(self):
        code = "thread = threading.Thread(target=train); thread.start(); thread.join(); hang()"
        process = self.start_and_wait(*self.job(code))
        process.terminate()
        self.assert_run(self.finish(process), -signal.SIGTERM, "step2-1-sigterm")

    def test_memviz_waits_for_the_dump_of_a_job_whose_shell_is_dead(self):
        code = """
            kept, snapshot = train(), torch.cuda.memory._snapshot
            torch.cuda.memory._snapshot = lambda: time.sleep(0.5) or snapshot()
            hang()
        """
        process = self.start_and_wait("sh", "-c", '"$@"; exit 0', "sh", *self.job(code))
        os.killpg(process.pid, signal.SIGTERM)
        result = self.finish(process)
        self.assert_run(result, -signal.SIGTERM, "step2-1-sigterm")
        self.assertIn("recorded 1 snapshot", result.err)

    def test_the_jobs_own_handler_decides(self):
        handle = "print(signal.signal(signal.SIGTERM, stop) == signal.SIG_DFL, file=sys.stderr)"
        stop = "def stop(*_): wait_for('sigterm'); sys.exit(9)"
        for lines in ((handle, "kept = train()"), ("kept = train()", handle)):
            with self.subTest(lines[0]):
                process = self.start_and_wait(*self.job("\n".join((stop, *lines, "hang()"))))
                process.terminate()
                result = self.finish(process)
                self.assert_run(result, 9, "step2-1-sigterm", "step2-2-exit")
                self.assertTrue(result.err.startswith("True\n"))
            shutil.rmtree(self.dir / "out")

    def test_a_job_that_puts_back_the_default_is_dumped(self):
        code = "train(); signal.signal(15, signal.signal(15, print)); hang()"
        process = self.start_and_wait(*self.job(code))
        process.terminate()
        self.assert_run(self.finish(process), -signal.SIGTERM, "step2-1-sigterm")

    def test_a_handler_that_lets_the_next_signal_kill_gets_to_finish(self):
        code = """
            def stop(*_):
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
                wait_for("sigterm")
                time.sleep(0.5)
                sys.exit(9)
            kept = train()
            signal.signal(signal.SIGTERM, stop)
            hang()
        """
        for send in (os.kill, os.killpg):
            with self.subTest(send.__name__):
                process = self.start_and_wait(*self.job(code))
                send(process.pid, signal.SIGTERM)
                self.assert_run(self.finish(process), 9, "step2-1-sigterm", "step2-2-exit")
            shutil.rmtree(self.dir / "out")

    def test_a_sigterm_that_the_job_has_handled_does_not_kill_it_later(self):
        code = """
            kept = train()
            signal.signal(signal.SIGTERM, lambda *_: signal.signal(signal.SIGTERM, signal.SIG_DFL))
            signal.raise_signal(signal.SIGURG)  # The hook's thread is then late for the next.
            signal.raise_signal(signal.SIGTERM)
            wait_for("sigterm")
            time.sleep(0.3)
        """
        self.assertEqual(self.run_job(code).status, 0)

    def test_each_signal_arrives_once_whether_it_is_for_memviz_or_its_group(self):
        code = """
            signal.signal(signal.SIGUSR1, lambda *_: time.sleep(0.3) or os.write(1, b"got\\n"))
            hang()
        """
        process = self.start_and_wait(*self.job(code))
        for send in (os.killpg, os.kill, os.killpg, os.kill):
            send(process.pid, signal.SIGUSR1)
            self.assertEqual(process.stdout.readline(), b"got\n")
        process.terminate()
        self.assertEqual(self.finish(process).data, b"")

    def test_an_ignored_sigterm_stays_ignored(self):
        job = self.job("train(); signal.raise_signal(signal.SIGTERM)")
        result = self.record("sh", "-c", 'trap "" TERM; exec "$@"', "sh", *job)
        self.assert_run(result, 0, "step2-1-exit")

    def test_what_a_handler_raises_during_a_dump_reaches_the_job(self):
        code = """
            def time_out(*_):
                raise TimeoutError
            signal.signal(signal.SIGALRM, time_out)
            snapshot = torch.cuda.memory._snapshot
            torch.cuda.memory._snapshot = lambda: signal.raise_signal(signal.SIGALRM)
            try:
                train()
            except TimeoutError:
                torch.cuda.memory._snapshot = snapshot
        """
        self.assert_run(self.run_job(code, "--steps", "1"), 0, "step1-2-exit")

    def test_ctrl_c_reaches_the_job_once_and_kills_memviz_as_it_does_the_job(self):
        job = self.job("import atexit; atexit.register(time.sleep, 0.3); kept = train(); hang()")
        pid, terminal = pty.fork()
        if not pid:
            default_signals()
            os.chdir(self.dir)
            os.execve(MEMVIZ, [MEMVIZ, "record", "-o", "out", *job], self.variables())

        screen = b""
        while b"ready" not in screen:
            screen += os.read(terminal, 4096)
        os.write(terminal, b"\x03")
        while b"report.html" not in screen:
            screen += os.read(terminal, 4096)
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), -signal.SIGINT)
        os.close(terminal)
        self.assertEqual(screen.count(b"KeyboardInterrupt"), 1)
        self.assertEqual(self.names(), ["step2-1-exception"])

    def test_a_job_that_is_killed_in_a_dump_leaves_no_part_of_it(self):
        code = "torch.cuda.memory._snapshot = lambda: os.kill(os.getpid(), 9); train()"
        result = self.run_job(code)
        self.assertEqual((result.status, self.names()), (-signal.SIGKILL, []))
        self.assertIn("1 process left no last snapshot", result.err)

    def test_the_status_outlasts_a_closed_standard_error(self):
        process = self.start(*self.job("train(); input(); sys.exit(7)"))
        process.stderr.close()
        process.stdin.write(b"\n")
        self.assertEqual(process.wait(HANG_SECONDS), 7)
        process.stdin.close()
        process.stdout.close()


class Faults(RecordTest):
    def test_a_full_disk_is_one_warning(self):
        code = """
            import resource
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
            train(5)
            print("done")
        """
        result = self.run_job(code, "--steps", "1")
        self.assertEqual((result.status, result.out, self.names()), (0, "done\n", []))
        self.assertEqual(result.err.count("cannot write a snapshot (OSError"), 1, result.err)
        self.assertIn("no snapshot was written", result.err)

    def test_a_pytorch_that_cannot_record_is_a_warning(self):
        result = self.run_job("del torch.cuda.memory._record_memory_history; train()")
        self.assertEqual((result.status, self.names()), (0, []))
        self.assertRegex(result.err, r"warning: process \d+ cannot start recording .*goes on\n")
        self.assertNotIn("no process used a GPU", result.err)
        self.assertNotIn("warning", self.record("-q", PYTHON, "job.py").err)

    def test_a_driver_that_does_not_answer_leaves_the_rest(self):
        code = "def fail(_): raise RuntimeError\ntorch.cuda.mem_get_info = fail; train()"
        self.assert_run(self.run_job(code), 0, "step2-1-exit")
        self.assertNotIn("driver_free", self.device())

    def test_a_half_built_module_is_passed_over(self):
        code = "half = object.__new__(torch.nn.Module); kept = train()"
        self.assert_run(self.run_job(code), 0, "step2-1-exit")
        self.assertEqual(len(self.device()["tensors"][-1]["parameters"]), 1)

    def test_it_says_why_there_is_no_snapshot(self):
        for command, reason in (
            (("true",), "no Python loaded the hook"),
            ((PYTHON, "-I", "-c", "pass"), "no Python loaded the hook"),
            ((PYTHON, "-E", "-c", "pass"), "-I, -E or -S"),
            ((PYTHON, "-c", "pass"), "imported torch"),
            ((PYTHON, "-c", "import torch"), "no process used a GPU"),
            ((PYTHON, "-c", "import torch; torch.cuda.init()"), "no process used a GPU"),
        ):
            with self.subTest(command):
                result = self.record(*command)
                self.assertEqual(self.names(), [])
                self.assertEqual((result.status, result.err.count("\n")), (0, 1))
                self.assertIn(reason, result.err)

    def test_mistakes_are_refused_before_the_job_runs(self):
        self.write("file", "")
        job = ("--", "touch", "ran")
        for arguments, phrase in (
            ((), "needs a command"),
            (("--",), "needs a command"),
            (("-o", "file", *job), "Not a directory"),
            (("-o", "file/out", *job), "Not a directory"),
            (("-o", "", *job), "empty"),
            (("-o", "a:b", *job), "PYTHONPATH"),
            (("--steps", "0", *job), "--steps"),
            (("--every", "soon", *job), "--every"),
            (("--stacks", "cpp", *job), "python or all"),
            (("--", "./no-such-program"), "check the command's name"),
        ):
            with self.subTest(arguments):
                self.assert_refused(self.memviz("record", *arguments), phrase)
        self.assertEqual([*self.dir.glob("ran"), *self.dir.glob("memviz-*")], [])


class Findings(RecordTest):
    def test_they_are_those_of_the_folder(self):
        result = self.run_job("kept = train(); torch.Tensor(5000)")
        self.assertIn(self.output("out"), result.err)

    def test_an_earlier_run_is_left_out(self):
        self.run_job("torch.Tensor(5000)")
        result = self.run_job("train()")
        self.assertNotIn("Out of memory", result.err)
        self.assertIn("leave out 1 snapshot that the folder had before", result.err)

    def test_two_hosts_share_a_folder(self):
        code = """
            uname = os.uname()
            os.uname = lambda: type(uname)((uname[0], sys.argv[1], *uname[2:]))
            os.environ["RANK"] = sys.argv[2]
            train()
            os.write(1, b"ready\\n")
            sys.stdin.read()
        """
        job = self.job(code)
        first, second = (self.start_and_wait(*job, *each) for each in (("a.b", "0"), ("c", "1")))
        self.assertIn("another memviz record has not finished", self.finish(second).err)

        result = self.finish(first)
        self.assert_run(result, 0, "rank0-step2-1-exit", "rank1-step2-1-exit")
        self.assertEqual([path.name.split("-pid")[0] for path in self.paths()], ["a-b", "c"])
        self.assertIn("recorded 2 snapshots", result.err)
        self.assertNotIn("another memviz", result.err)

    def test_other_files_of_the_job_are_left_out(self):
        result = self.run_job("train(); open('out/rank1_snapshot.pickle', 'w').close()")
        self.assertIn("recorded 1 snapshot", result.err)
        self.assertNotIn("rank1", result.err)

    def test_the_last_dump_does_not_hide_a_leak_of_the_series(self):
        result = self.run_job("train(7, leak=50)", "--steps", "2", "--max-entries", "1")
        self.assertRegex(result.err, r"! Leak\. job\.py:\d+:train .*50\.0 MiB")

    def test_runs_of_rising_size_are_no_leak(self):
        job = self.job("kept = torch.Tensor(int(sys.argv[1])); train(1)")
        script = 'for size in 100 200 300 400; do "$@" $size; done'
        result = self.record("--steps", "1", "sh", "-c", script, "sh", *job)
        self.assertIn("recorded 8 snapshots", result.err)
        self.assertNotIn("! Leak", result.err)

    def test_a_series_answers_for_the_other_dumps_of_its_process(self):
        self.run_job("train(3)", "--steps", "1", "--max-entries", "1")
        self.output("check", "out", "--no-leaks")

        self.run_job("train(1)", "--max-entries", "1")
        self.assertEqual(self.memviz("check", "out", "--no-leaks").err.count("cannot be"), 1)

    def test_a_caught_oom_is_shown_from_its_own_dump_and_files_are_in_order_of_step(self):
        code = "with contextlib.suppress(RuntimeError): torch.Tensor(5000)\ntrain(10, leak=2)"
        result = self.run_job(code, "--steps", "4")
        self.assertRegex(result.err, r"memviz whatif \S+-step0-1-oom\.pickle")
        files = json.loads(self.output("stats", "out", "--format", "json"))["files"]
        self.assertEqual([each["step"] for each in files], [0, 4, 8, 10])

    def test_each_rank_with_an_oom_is_named_once(self):
        code = "with contextlib.suppress(RuntimeError): torch.Tensor(5000)\ntrain()"
        result = self.record("sh", "-c", 'RANK=0 "$@"; RANK=1 "$@"', "sh", *self.job(code))
        self.assertRegex(result.err, r"failed on rank 0 at step 0\s")
        self.assertIn("Memory also ran out on rank 1 at step 0. ", result.err)

    def test_ranks_that_end_at_different_steps_are_not_missing(self):
        job = self.job("train(2 + int(os.environ['RANK']))")
        script = 'RANK=0 "$@"; RANK=1 "$@"'
        self.assertNotIn("Missing rank", self.record("sh", "-c", script, "sh", *job).err)

        shutil.rmtree(self.dir / "out")
        result = self.record("--steps", "1", "sh", "-c", script, "sh", *job)
        self.assertIn("no snapshot of rank 0 at step 3", result.err)

    def test_words_in_the_host_or_the_folder_give_no_rank_or_step(self):
        (self.dir / "lora_rank16").mkdir()
        for name in ("rank-7-pid3-step5-1-exit", "iter9-pid1-pid4-rank0-step6-2-oom"):
            shutil.copy(TESTDATA / "training.pickle", self.dir / f"lora_rank16/{name}.pickle")
        files = json.loads(self.output("stats", "lora_rank16", "--format", "json"))["files"]
        self.assertEqual([(each["rank"], each["step"]) for each in files], [(None, 5), (0, 6)])


class Folder(RecordTest):
    CATCH = """
        for size in range(5001, 5006):
            with contextlib.suppress(RuntimeError):
                torch.Tensor(size)
        train(600)
    """

    def prose(self, *arguments: str) -> str:
        result = self.memviz(*arguments)
        return " ".join((result.out + result.err).split())

    def test_an_oom_is_counted_once_though_every_later_dump_has_it(self):
        self.run_job(self.CATCH)
        ooms = json.loads(self.output("oom", "out", "--format", "json"))["ooms"]
        self.assertEqual([each["request"] // MIB for each in ooms], list(range(5001, 5006)))
        self.assertTrue(all(each["caught"] for each in ooms))
        self.assertIn("5 requests failed. Each is counted", self.prose("oom", "out"))

    def test_ooms_that_no_log_has_are_counted_too(self):
        self.run_job(self.CATCH, "--max-entries", "10")
        text = self.prose("oom", "out")
        self.assertRegex(text, "5 requests failed.* 2 of them are in no dump's log")
        self.assertNotIn("cannot rule out", text)
        self.assertIn("The job caught the error", self.prose("out"))

    def test_the_ooms_of_two_processes_are_not_the_same(self):
        self.record("sh", "-c", '"$@"; "$@"', "sh", *self.job("torch.Tensor(5000)"))
        ooms = json.loads(self.output("oom", "out", "--format", "json"))["ooms"]
        self.assertEqual([each["caught"] for each in ooms], [False, False])

    def test_a_command_for_one_file_takes_the_only_one(self):
        self.run_job("kept = train()")
        (path,) = self.paths()
        name = f"out/{path.name}"
        for command in ("top", "allocations", "timeline", "trace", "whatif"):
            self.assertEqual(self.output(command, "out"), self.output(command, name))
        self.assertEqual(self.output("diff", "out", "out"), self.output("diff", name, name))
        self.assert_refused(self.memviz("top", "out", "-o", name), "would replace the input")

    def test_of_several_it_names_the_last_oom(self):
        self.run_job(self.CATCH)
        self.assert_refused(self.memviz("top", "out"), "4 recorded", "-step0-3-oom.pickle")

    def test_an_exit_without_the_model_points_to_the_peak(self):
        self.run_job("train()")
        for command in ("memory", "folded", "top", "allocations"):
            self.assertIn("freed most of its memory", self.memviz(command, "out").err)
            self.assertNotIn("freed most", self.memviz(command, "out", "--at", "peak").err)

        shutil.rmtree(self.dir / "out")
        self.run_job("kept = train()")
        self.assertNotIn("freed most", self.memviz("top", "out").err)

    def test_advice_is_for_someone_who_used_record(self):
        self.run_job("kept = train(1)")
        self.assertIn("so let the job run for longer", self.prose("leaks", "out"))

        snapshot = self.load()
        for segment in snapshot["segments"]:
            for block in segment["blocks"]:
                block["frames"] = []
        self.paths()[0].write_bytes(pickle.dumps(snapshot))
        self.assertIn("--stacks all of memviz record", self.prose("folded", "out"))

        shutil.rmtree(self.dir / "out")
        self.run_job("kept = train(2)", "--max-entries", "2")
        self.assertIn("so raise --max-entries of memviz record", self.prose("leaks", "out"))
