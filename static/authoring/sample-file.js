// Only the start of a sample file is sent, so that one of any size will do.

const LARGEST_SAMPLE = 4 << 20;

document.addEventListener(
  "change",
  ({ target }) => {
    const file = target.id === "sample-file" && target.files[0];
    if (!file || file.size <= LARGEST_SAMPLE) return;
    const cut = new DataTransfer();
    cut.items.add(new File([file.slice(0, LARGEST_SAMPLE)], file.name));
    target.files = cut.files;
  },
  { capture: true },
);
