"""A reader and its virtual tokens as one model folder, for plain transformers."""

import json
from pathlib import Path

from graphsvc.answer.readers.local import ANSWER, PASSAGE, LocalReader
from graphsvc_core.errors import UsageError
from graphsvc_core.files.private import replacing
from graphsvc_core.models.pretrained import loading

LAYOUT_FILE = "virtual_tokens.json"


def export_model(reader: LocalReader, to: Path) -> list[str]:
    """The names of the tokens, in their order. A folder that is there is whole."""
    if reader.vectors is None:
        raise UsageError("Name the tokens to export with --tokens FILE.")
    if reader.vectors.ndim == 3:
        raise UsageError("Deep tokens act at every layer, so no vocabulary can hold them. Train some without --deep.")
    if to.exists() and (to.is_file() or any(to.iterdir())):
        raise UsageError(f"{to} exists and is not an empty folder. Name a new one.")
    with loading(reader.name, "Check --reader.") as transformers:
        import torch

        tokenizer = transformers.AutoTokenizer.from_pretrained(reader.folder)
        model = transformers.AutoModelForCausalLM.from_pretrained(reader.folder, dtype="auto").requires_grad_(False)
    names = [f"<|virtual_{at}|>" for at in range(len(reader.vectors))]
    tokenizer.add_tokens(names, special_tokens=True)
    ids = tokenizer.convert_tokens_to_ids(names)
    known = model.get_input_embeddings().num_embeddings
    model.resize_token_embeddings(max(known, max(ids) + 1), mean_resizing=False).requires_grad_(False)

    # A head that shares the embeddings would learn to write the new tokens. It gets a copy of its own, in which their
    # logit is the mean of all others, and so never the highest.
    embeddings = model.get_input_embeddings()
    head = model.get_output_embeddings()
    head.weight = torch.nn.Parameter(head.weight.clone(), requires_grad=False)
    model.config.tie_word_embeddings = False
    for values in (head.weight, *([] if head.bias is None else [head.bias])):
        values[ids] = values[:known].float().mean(dim=0).to(values)
    model.generation_config.suppress_tokens = [*(model.generation_config.suppress_tokens or ()), *ids]
    embeddings.weight[ids] = 1
    scale = embeddings(torch.tensor(ids)).float()  # some models multiply what they look up
    embeddings.weight[ids] = (torch.tensor(reader.vectors) / scale).to(embeddings.weight)

    layout = {"tokens": names, "passage": PASSAGE, "message": "{passages}{tokens}" + ANSWER, "base_model": reader.name}
    with replacing(to, private=False) as draft:
        model.save_pretrained(draft)
        tokenizer.save_pretrained(draft)
        (draft / LAYOUT_FILE).write_text(json.dumps(layout, indent=2), encoding="utf-8")
    return names
