from rbkeras.cli.app import main

main()
