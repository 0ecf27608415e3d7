flagrace_folder(PUBLIC flagrace_matrix_subjects_common flagrace_results_import
                       flagrace_results_print_document)
