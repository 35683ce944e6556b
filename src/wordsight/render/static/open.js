import { byId, request, say } from "./request.js";

byId("results").addEventListener("change", async ({ target }) => {
  const body = new FormData();
  body.append("results", target.files[0]);
  target.parentElement.ariaBusy = "true";
  try {
    location.assign(`/review/${(await request("POST", "/api/reviews", body)).id}`);
  } catch (error) {
    say(byId("problem"), error.message);
  }
  target.value = "";
  target.parentElement.ariaBusy = "false";
});
