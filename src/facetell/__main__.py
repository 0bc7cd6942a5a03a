from facetell.cli import main

main()
