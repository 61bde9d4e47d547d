from docagent.cli import main

main()
