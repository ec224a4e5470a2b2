from aas_ros.cli.main import main

main(prog_name="aas")
