import os
import socket
import subprocess
import sys

import torch

from hf_nmt_align import AlignmentTrainer, AlignmentTrainingArguments

from .. import tiny

ROWS = [
    {"source": source, "target": target, "silver_links": links}
    for source, target, links in [
        ("the green door", "die grüne Tür", [[0, 0], [1, 1], [2, 2]]),
        ("sunflower seeds", "Sonnenblumenkerne", [[0, 0], [1, 0]]),
        ("the door is open .", "offen ist die Tür .", [[0, 2], [1, 3], [2, 1], [3, 0], [4, 4]]),
        ("Anna", "Anna", [[0, 0]]),
        ("cheap , Anna said", "billig , sagte Anna", [[0, 0], [2, 3], [3, 2]]),
        ("unbelievably cheap", "unglaublich billig", [[0, 0], [1, 1]]),
        ("a b c", "x y z", []),
        ("seeds are green", "grüne sind", [[1, 1], [2, 0]]),
    ]
]
# One plain gradient step over all rows, so that the change of the weights is the gradient itself.
ONE_STEP = {"max_steps": 1, "optim": "sgd", "learning_rate": 1.0, "lr_scheduler_type": "constant", "max_grad_norm": 0}
QUIET = {"use_cpu": True, "disable_tqdm": True, "save_strategy": "no", "logging_steps": 1}


def make_trainer(folder, output, rows=ROWS, eval_rows=None, config=None, **options):
    model, tokenizer = tiny.load(folder, **(config or {}))
    args = AlignmentTrainingArguments(str(output), **(QUIET | ONE_STEP | tiny.LANGUAGES | options))
    return AlignmentTrainer(
        model=model, args=args, train_dataset=rows, eval_dataset=eval_rows, processing_class=tokenizer
    )


def weights(model):
    return torch.cat([parameter.detach().flatten() for parameter in model.parameters()])


def update(trainer):
    before = weights(trainer.model)
    trainer.train()
    return weights(trainer.model) - before


def assert_same_update(one, other):
    assert one.norm() > 0.01
    assert (one - other).norm() / one.norm() < 1e-4


def tokenised(family, tokenizer, rows=ROWS, keep_text=True):
    """The rows with the ids that the library itself gives them."""
    made = []
    for row in rows:
        inputs = tiny.library_inputs(family, tokenizer, row["source"], row["target"])
        made.append((row if keep_text else {}) | {name: ids[0].tolist() for name, ids in inputs.items()})
    return made


def linked_texts(trainer):
    """For each row of the first training batch, each target piece's text and that of the pieces it is guided to."""
    batch, tokenizer = next(iter(trainer.get_train_dataloader())), trainer.processing_class
    rows = []
    for ids, labels, links in zip(batch["input_ids"], batch["labels"], batch["links"], strict=True):
        by_source = {}
        for label, linked in zip(labels.tolist(), links, strict=True):
            if linked.any():
                by_source.setdefault(tokenizer.decode(ids[linked]).strip(), []).append(label)
        rows.append({tokenizer.decode(pieces).strip(): source for source, pieces in by_source.items()})
    return rows


def launch(*arguments, **environment):
    """Run a script or `-m` a module in two CPU processes."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2", f"--main_process_port={port}"
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo", "MASTER_ADDR": "127.0.0.1"}
    command = [sys.executable, *launcher, *map(str, arguments)]
    run = subprocess.run(command, env=os.environ | loopback | environment, capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stderr
    return run
