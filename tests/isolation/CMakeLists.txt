add_pytest(isolation)
