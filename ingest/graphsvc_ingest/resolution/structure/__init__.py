"""What a document says by its layout: fields, rows, speakers, clauses and references."""
