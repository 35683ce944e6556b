"""Tiny random checkpoints of the architectures that the papers use."""

import pytest
import torch
import transformers as hf
from PIL import Image
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

WORDS = """<pad> <s> </s> <unk> <image> . : user assistant a an picture photo of cat dog red blue
this is image sketch cartoon painting what not"""
VOCABULARY = {word: n for n, word in enumerate(WORDS.split())}
LAYERS = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "initializer_range": 0.5,
}
EYES = {**LAYERS, "image_size": 32, "patch_size": 16}
TOKENS = {"vocab_size": len(VOCABULARY), "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
SQUARE = {"height": 32, "width": 32}
TEMPLATE = (
    "user : {% for part in messages[0].content %}"
    "{{ '<image>' if part.type == 'image' else part.text }} {% endfor %}assistant :"
)


def tokenizer(frame="<s> $A </s>"):
    words = Tokenizer(models.WordLevel(VOCABULARY, "<unk>"))
    words.normalizer = normalizers.Lowercase()
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    words.post_processor = processors.TemplateProcessing(
        frame, special_tokens=[("<s>", 1), ("</s>", 2)]
    )
    return hf.PreTrainedTokenizerFast(
        tokenizer_object=words,
        pad_token="<pad>",
        bos_token="<s>",
        eos_token="</s>",
        unk_token="<unk>",
        extra_special_tokens={"image_token": "<image>"},
    )


def clip_pixels():
    return hf.CLIPImageProcessorPil(size={"shortest_edge": 32}, crop_size=SQUARE)


def blip():
    text = {**LAYERS, **TOKENS, "sep_token_id": 2, "encoder_hidden_size": 16}
    model = hf.BlipForConditionalGeneration(hf.BlipConfig(text_config=text, vision_config=EYES))
    return model, hf.BlipProcessor(hf.BlipImageProcessorPil(size=SQUARE), tokenizer())


def vit_gpt2():
    gpt2 = hf.GPT2Config(n_embd=16, n_layer=1, n_head=2, initializer_range=0.5, **TOKENS)
    config = hf.VisionEncoderDecoderConfig.from_encoder_decoder_configs(
        hf.ViTConfig(**EYES), gpt2, decoder_start_token_id=1, pad_token_id=0, eos_token_id=2
    )
    model = hf.VisionEncoderDecoderModel(config)
    model.encoder.pooler = None  # as in TrOCR's checkpoints
    return model, hf.ViTImageProcessorPil(size=SQUARE), tokenizer()


def llava():
    config = hf.LlavaConfig(
        vision_config=hf.CLIPVisionConfig(**EYES),
        text_config=hf.LlamaConfig(**LAYERS, **TOKENS, max_position_embeddings=128),
        image_token_id=VOCABULARY["<image>"],
        vision_feature_layer=-1,
    )
    processor = hf.LlavaProcessor(
        clip_pixels(),
        tokenizer("<s> $A"),
        patch_size=16,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template=TEMPLATE,
    )
    return hf.LlavaForConditionalGeneration(config), processor


def clip():
    text = {**LAYERS, **TOKENS, "eos_token_id": 2, "max_position_embeddings": 16}
    config = hf.CLIPConfig(text_config=text, vision_config=EYES, logit_scale_init_value=8.0)
    return hf.CLIPModel(config), clip_pixels(), tokenizer()


def places():
    """A classifier that always sees a forest path."""
    names = {0: "/b/beach", 1: "/f/forest_path/broadleaf"}
    model = hf.ViTForImageClassification(hf.ViTConfig(**EYES, id2label=names))
    model.classifier.bias.data[1] = 100
    return model, hf.ViTImageProcessorPil(size=SQUARE)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Folders by name."""
    folders = {}
    for build in (blip, vit_gpt2, llava, clip, places):
        torch.manual_seed(0)
        folders[build.__name__] = folder = str(tmp_path_factory.mktemp(build.__name__))
        for part in build():
            part.save_pretrained(folder)
    return folders


@pytest.fixture
def own_weights_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("WORDSIGHT_WEIGHTS", str(tmp_path / "weights"))


@pytest.fixture
def red():
    return Image.new("RGB", (48, 40), "red")


@pytest.fixture
def blue():
    return Image.new("RGB", (40, 48), "blue")
