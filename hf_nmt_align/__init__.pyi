from .aligner import Aligner as Aligner
from .core.aer import alignment_error_rate as alignment_error_rate
from .core.alignment import Alignment as Alignment
from .core.errors import AlignmentError as AlignmentError
from .core.errors import BadPairError as BadPairError
from .io.corpus import Corpus as Corpus
from .io.dataset import load_corpus as load_corpus
from .pipelines import AlignedTranslationPipeline as AlignedTranslationPipeline
from .pipelines import TranslationCheckPipeline as TranslationCheckPipeline
from .pipelines import WordAlignmentPipeline as WordAlignmentPipeline
from .pipelines import WordContributionPipeline as WordContributionPipeline
from .tasks.align import align_file as align_file
from .tasks.check.task import check_file as check_file
from .tasks.filter.task import filter_file as filter_file
from .tasks.filter.task import filter_pairs as filter_pairs
from .tasks.lexicon.task import build_lexicon as build_lexicon
from .tasks.project.calls import project_bio as project_bio
from .tasks.project.calls import project_markup as project_markup
from .tasks.project.calls import project_spans as project_spans
from .tasks.project.calls import project_squad as project_squad
from .tasks.project.task import project_file as project_file
from .tasks.score import score_files as score_files
from .tasks.sentences.groups import pair_sentences as pair_sentences
from .tasks.sentences.task import pair_files as pair_files
from .tasks.study.run import run_study as run_study
from .tasks.symmetrize import symmetrize_files as symmetrize_files
from .tasks.translate.task import translate_file as translate_file
from .tasks.view.task import draw_pairs as draw_pairs
from .training.arguments import AlignmentTrainingArguments as AlignmentTrainingArguments
from .training.collator import DataCollatorForAlignment as DataCollatorForAlignment
from .training.loss import alignment_loss as alignment_loss
from .training.priors.dataset import add_silver_links as add_silver_links
from .training.run import run_recipe as run_recipe
from .training.trainer import AlignmentTrainer as AlignmentTrainer

__version__: str
AER_METRIC: str
