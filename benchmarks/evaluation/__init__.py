"""The evaluation on real models. docs/evaluation.md gives the method and the commands."""
