umpire_program(umpire-pathfinder games)
