"""The tables of the transmission-line paper (Yin et al., 2022)."""

SCRIPTS = (
    "table1_modelnet",
    "table2_object_set",
    "table3_normalisation",
    "table4_comparison",
    "table5_batch_size",
    "left_out_source",
    "figure5_objects",
    "claims",
)
