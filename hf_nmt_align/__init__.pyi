from .aligner import Aligner as Aligner
from .core.alignment import Alignment as Alignment
from .core.errors import AlignmentError as AlignmentError
from .core.errors import BadPairError as BadPairError
from .formats.corpus import Corpus as Corpus
from .formats.dataset import load_corpus as load_corpus
from .jobs.aligning import align_file as align_file
from .jobs.checking.file_job import check_file as check_file
from .jobs.drawing import draw_pairs as draw_pairs
from .jobs.filtering import filter_file as filter_file
from .jobs.filtering import filter_pairs as filter_pairs
from .jobs.lexicon import build_lexicon as build_lexicon
from .jobs.projection.calls import project_bio as project_bio
from .jobs.projection.calls import project_markup as project_markup
from .jobs.projection.calls import project_spans as project_spans
from .jobs.projection.calls import project_squad as project_squad
from .jobs.projection.file_job import project_file as project_file
from .jobs.scoring import score_files as score_files
from .jobs.sentences import pair_files as pair_files
from .jobs.sentences import pair_sentences as pair_sentences
from .jobs.silver.dataset import add_silver_links as add_silver_links
from .jobs.symmetrizing import symmetrize_files as symmetrize_files
from .metrics.aer import alignment_error_rate as alignment_error_rate
from .pipelines import TranslationCheckPipeline as TranslationCheckPipeline
from .pipelines import WordAlignmentPipeline as WordAlignmentPipeline
from .pipelines import WordContributionPipeline as WordContributionPipeline
from .study.run import run_study as run_study
from .training.arguments import AlignmentTrainingArguments as AlignmentTrainingArguments
from .training.collator import DataCollatorForAlignment as DataCollatorForAlignment
from .training.loss import alignment_loss as alignment_loss
from .training.run import run_recipe as run_recipe
from .training.trainer import AlignmentTrainer as AlignmentTrainer

__version__: str
AER_METRIC: str
