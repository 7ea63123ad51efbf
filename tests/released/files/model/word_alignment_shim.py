from hf_nmt_align.pipelines import WordAlignmentPipeline  # noqa: F401
