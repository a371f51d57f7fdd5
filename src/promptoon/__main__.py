from promptoon.cli import main

main(prog_name="promptoon")
