"""Each method turns encoded pairs into one (target words, source words) score matrix a pair."""
