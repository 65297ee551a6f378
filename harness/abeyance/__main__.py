from abeyance.cli import main

main()
