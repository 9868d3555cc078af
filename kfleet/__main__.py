from kfleet.main import main

main()
