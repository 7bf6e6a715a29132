add_pytest(examples)
start_early(examples)
