from tf_tpp.cli import main

main(prog_name="tf-tpp")
