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
