import { byId, say } from "./page.js";
import { formData, request } from "./request.js";

byId("results").addEventListener("change", async ({ target }) => {
  target.parentElement.ariaBusy = "true";
  try {
    const { id } = await request("POST", "/api/reviews", formData({ results: target.files[0] }));
    location.assign(`/review/${id}`);
  } catch (error) {
    say(byId("problem"), error.message);
  }
  target.value = "";
  target.parentElement.ariaBusy = "false";
});
