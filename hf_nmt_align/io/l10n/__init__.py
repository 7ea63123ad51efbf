"""Read the bilingual files of localisation, and write them back with some units changed or left out."""
