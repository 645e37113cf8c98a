from graphsvc.cli.main import main

main()
