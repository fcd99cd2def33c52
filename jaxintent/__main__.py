from jaxintent.cli.main import main

main()
