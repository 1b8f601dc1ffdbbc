umpire_program(umpire-monster-spawner games)
