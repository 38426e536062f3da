from hagglegym.cli import main

main()
