from lingstruct.cli import main

main(prog_name="lingstruct")
