add_pytest(packaging)
start_early(packaging)
