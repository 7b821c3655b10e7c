from jaxrts.cli import main

main()
