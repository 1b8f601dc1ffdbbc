umpire_program(umpire games)
