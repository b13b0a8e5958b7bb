from stackbike.cli import main

main()
